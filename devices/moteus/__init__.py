"""mjbots moteus motor controllers, reached through an fdcanusb adapter."""
