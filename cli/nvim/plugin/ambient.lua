if vim.g.loaded_ambient then
  return
end
vim.g.loaded_ambient = true

if vim.fn.has('nvim-0.12') == 0 then
  vim.api.nvim_create_user_command('Ambient', function()
    vim.notify('Ambient needs Neovim 0.12 or later', vim.log.levels.ERROR)
  end, { nargs = '*' })
  return
end

-- Also while off: a private buffer that is renamed then must still be known when sharing starts.
require('ambient.privacy').track()

local verbs = { 'on', 'off', 'show' }

vim.api.nvim_create_user_command('Ambient', function(command)
  local verb = command.fargs[1] or 'show'
  if #command.fargs <= 1 and vim.list_contains(verbs, verb) then
    require('ambient')[verb]()
  else
    vim.notify('Usage: :Ambient on|off|show', vim.log.levels.ERROR)
  end
end, {
  desc = 'Turn sharing with agents on or off, or show what is shared',
  nargs = '*',
  bar = true,
  -- Typing `:` in Visual mode adds a range.
  range = true,
  ---@param typed string
  ---@return string[]
  complete = function(typed)
    return vim.tbl_filter(function(verb)
      return vim.startswith(verb, typed)
    end, verbs)
  end,
})

local function start()
  if vim.g.ambient_enabled ~= false and vim.g.ambient_enabled ~= 0 then
    require('ambient').on()
  end
end

if vim.v.vim_did_enter == 1 then
  start()
else
  -- After the user's configuration and `-c` commands, which may turn it off.
  vim.api.nvim_create_autocmd('VimEnter', { once = true, callback = start })
end
