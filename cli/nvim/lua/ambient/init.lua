-- Tells agents what is open and selected in Neovim. See `:help ambient`.

local events = require('ambient.events')
local helper = require('ambient.helper')
local tree = require('ambient.tree')

local M = {}

--- Starts sharing.
function M.on()
  vim.g.ambient_enabled = true
  if not helper.status.wanted then
    events.listen()
    helper.start({ started = tree.restart, drained = tree.schedule })
  end
end

--- Stops sharing. The helper exits, so no listener and no descriptor is left.
function M.off()
  vim.g.ambient_enabled = false
  events.ignore()
  helper.stop()
  tree.forget()
end

---@param why any
local function warn(why)
  vim.notify('Ambient: ' .. tostring(why), vim.log.levels.WARN)
end

--- Shows, in a new window, what an agent would read now.
function M.show()
  local answer, failure = helper.read()
  if not answer then
    return warn(failure)
  end
  -- There may be no room, and the command-line window allows no other.
  local opened, refusal = pcall(vim.api.nvim_open_win, 0, true, { split = 'below', win = -1 })
  if not opened then
    return warn(refusal)
  end
  local buf = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, vim.split(answer, '\n', { trimempty = true }))
  vim.bo[buf].modifiable = false
  vim.bo[buf].bufhidden = 'wipe'
  vim.keymap.set('n', 'q', '<Cmd>close<CR>', { buffer = buf })
  vim.api.nvim_win_set_buf(0, buf)
end

return M
