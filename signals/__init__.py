"""What flows between the layers: samples, messages, profiles, drives, motions and scores."""
