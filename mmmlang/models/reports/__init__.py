"""Answers that can go in a report: errors, intervals, forecasts and residuals."""
