"""The calibrated rule's evidence: family profiles, the fit to them, regions, and links within a batch."""
