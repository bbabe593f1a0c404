"""The messages of a session, and the ZeroMQ sockets that carry them."""
