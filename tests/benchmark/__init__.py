"""Times the connector and its peers behind one simulated link. Run it with scripts/benchmark."""
