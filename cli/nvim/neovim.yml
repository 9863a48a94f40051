# The globals that selene may assume.
base: lua51
globals:
  vim:
    any: true
  bit:
    any: true
  jit:
    any: true
