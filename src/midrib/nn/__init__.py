"""The networks, in torch: backbones, integration, heads, losses and export."""
