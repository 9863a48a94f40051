-- Keeps LuaJIT's compiler off the module that calls this. Code that runs once a key and mostly calls
-- the API is slower compiled, and the key that triggers a compilation pays for it.
return function()
  if jit then
    jit.off(debug.getinfo(2, 'f').func, true)
  end
end
