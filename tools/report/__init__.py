"""One self-contained page of figures and statistics."""
