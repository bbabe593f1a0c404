def every_example(options):
    """x"""
    yield "a", "b"
