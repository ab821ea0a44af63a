"""What is wrong right now, for the banner of the console."""
