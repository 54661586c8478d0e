"""PowerPoint: .pptx and .ppt."""
