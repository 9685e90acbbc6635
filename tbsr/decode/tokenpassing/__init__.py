"""What both searches share: tokens, their moves, and their traceback."""
