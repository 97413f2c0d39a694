"""What a study's report opens with: a headline, key figures, a picture and plain sentences."""
