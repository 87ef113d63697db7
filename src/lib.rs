//! Clustered lighting for thousands of moving lights.
