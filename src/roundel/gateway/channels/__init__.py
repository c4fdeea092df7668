"""The platforms on which the gateway receives and sends messages. Each is imported only when it is configured."""
