"""Work away from the rig: generating and importing drives, optimal control, training and reports."""
