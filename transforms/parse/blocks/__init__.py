"""What the readers of structured formats share to turn their content into blocks, segments and assets."""
