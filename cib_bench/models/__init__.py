"""What plays or reaches a model: the scripted one, the chat client and the wire formats."""
