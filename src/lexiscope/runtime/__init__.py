"""What every layer runs on: kernels, threads, notes, progress and safe files."""
