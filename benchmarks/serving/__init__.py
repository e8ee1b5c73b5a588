"""How fast the service answers, beside its peers. Linux only; needs `wrk`."""
