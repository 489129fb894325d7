"""True distances and contact points between meshes, in three dimensions and in batches."""
