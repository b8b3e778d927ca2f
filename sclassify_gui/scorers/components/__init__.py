"""The components of the structure consensus, and the shortlist that they score."""
