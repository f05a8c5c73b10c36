"""The machine: geometry, kinematics, the guard and the emulator."""
