"""What the diagnosis concludes."""
