-- Plugin managers such as lazy.nvim take this folder off 'packpath', but still run this file.
if #vim.api.nvim_get_runtime_file('lua/ambient/init.lua', false) == 0 then
  local package = vim.fn.stdpath('data') .. '/site/pack/ambient/start/ambient'
  if vim.uv.fs_stat(package) then
    vim.opt.runtimepath:append(vim.fn.escape(package, ','))
    dofile(package .. '/plugin/ambient.lua')
  end
end
