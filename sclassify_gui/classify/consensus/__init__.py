"""The deciders that turn the components' scores into a place in a hierarchy."""
