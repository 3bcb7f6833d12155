"""The release's number."""

VERSION = "0.6.3"
