"""What the samples of a pixel add up to: the picture, its passes, and its noise."""
