"""InterVA and InSilicoVA: methods built on a probbase."""
