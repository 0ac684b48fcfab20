"""Each view is one screenful: a layout of panes."""
