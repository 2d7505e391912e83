"""What results say: the optimum of a scan, and what a trained learner has become."""
