"""What a dataset's labels may be, other than one class each."""
