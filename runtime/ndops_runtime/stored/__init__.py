"""What only serves to open the data that earlier releases stored."""
