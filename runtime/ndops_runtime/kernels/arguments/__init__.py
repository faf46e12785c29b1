"""Reading and checking the arguments that kernels of many families take."""
