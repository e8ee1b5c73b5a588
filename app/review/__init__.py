"""What people look at and judge: the review queue, labels and plots."""
