"""One function per kind of finding. docs/findings.md lists each rule."""
