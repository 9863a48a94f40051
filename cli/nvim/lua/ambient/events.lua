-- Turns Neovim's events into marks on the tree. The plugin pushes, as Neovim answers no question
-- during a pending key, a prompt or `system()`.

require('ambient.interpreted')()

local helper = require('ambient.helper')
local privacy = require('ambient.privacy')
local selection = require('ambient.selection')
local tree = require('ambient.tree')

local api = vim.api

local M = {}

local GROUP = 'ambient.events'
local NAMESPACE = api.nvim_create_namespace(GROUP)

function M.listen()
  privacy.watcher = { found_private = tree.withdraw, new_settings = tree.everything_changed }
  local group = api.nvim_create_augroup(GROUP, {})
  ---@param events string[]
  ---@param callback fun(event: vim.api.keyset.create_autocmd.callback_args)
  ---@param pattern? string[]
  local function on(events, callback, pattern)
    api.nvim_create_autocmd(events, { group = group, pattern = pattern, callback = callback })
  end

  on({ 'CursorMoved' }, function()
    -- A selection goes at once. If the next key is here and starts a command, Neovim is not idle.
    local at_once = selection.is_live() and vim.fn.reg_executing() == ''
    if at_once then
      tree.flush()
    end
    -- Neovim widens a selection over closed folds only after this event.
    if not at_once or vim.fn.foldclosed('v') > 0 or vim.fn.foldclosed('.') > 0 then
      tree.schedule()
    end
  end)
  on({ 'CursorMovedI' }, tree.schedule)
  -- No event comes when a text object moves only the selection's other end, or a fold opens or closes.
  vim.on_key(function()
    selection.before_key()
    tree.schedule()
  end, NAMESPACE)
  -- `v` and Escape fire nothing else.
  on({ 'ModeChanged' }, function(event)
    selection.mode_changed(event.match)
    tree.unsettle()
  end)
  -- Which lines a window shows is certain only once it is drawn. After a reload, for one, `w$` is
  -- wrong until then, and no event follows.
  local drawn = {} ---@type table<integer, true>
  api.nvim_set_decoration_provider(NAMESPACE, {
    on_win = function(_, win)
      drawn[win] = true
      return false
    end,
    on_end = function()
      tree.redrawn(drawn)
      drawn = {}
    end,
  })

  local function layout_changed()
    tree.layout_changed(api.nvim_get_current_win())
  end
  on({ 'WinNew', 'WinResized', 'BufWinEnter', 'TermOpen', 'DiffUpdated' }, layout_changed)
  on({ 'OptionSet' }, layout_changed, { 'diff', 'buftype' })
  on({ 'WinEnter', 'WinLeave' }, function()
    tree.window_changed(api.nvim_get_current_win())
    tree.unsettle()
  end)
  on({ 'WinClosed' }, function(event)
    tree.layout_changed(tonumber(event.match) --[[@as integer]])
  end)
  on({ 'TabNew', 'TabClosed' }, tree.tabs_changed)
  on({ 'BufFilePost', 'BufWritePost', 'BufModifiedSet', 'FileType' }, function(event)
    tree.buffer_changed_everywhere(event.buf)
  end)
  on({ 'OptionSet' }, function()
    tree.buffer_changed_everywhere(api.nvim_get_current_buf())
  end, { 'modified', 'fileformat', 'fileencoding', 'bomb', 'endofline', 'fixendofline', 'binary' })
  on({ 'DiagnosticChanged' }, function(event)
    tree.diagnostics_changed(event.buf)
  end)
  on({ 'VimLeavePre' }, helper.stop)
end

function M.ignore()
  privacy.watcher = nil
  vim.on_key(nil, NAMESPACE)
  api.nvim_set_decoration_provider(NAMESPACE, {})
  api.nvim_create_augroup(GROUP, { clear = true })
end

return M
