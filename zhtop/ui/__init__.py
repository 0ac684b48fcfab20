"""The screen. Views draw on a Canvas; `app` connects that to a terminal through Textual."""
