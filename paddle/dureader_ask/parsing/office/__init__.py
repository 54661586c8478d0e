"""What Word, Excel and PowerPoint share."""
