"""Scoring skeletons against labels."""
