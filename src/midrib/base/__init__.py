"""What every layer uses: errors, files, messages, arrays and pools of processes."""
