//! Internal to extant: known bits, sign bits and demanded bits.
