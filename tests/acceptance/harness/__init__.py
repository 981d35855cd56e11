"""What the black-box runners share."""
