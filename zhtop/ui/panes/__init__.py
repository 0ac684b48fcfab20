"""The boxes that views are made of."""
