-- Decides which buffers are shared. A buffer that was private once stays so until it is wiped out.

require('ambient.interpreted')()

local lines = require('ambient.lines')
local patterns = require('ambient.patterns')

local api = vim.api

local M = {}

-- A key's armour, or a service account's, is near the top of its file.
---@type ambient.Bound
local HEAD = { bytes = 4096, lines = 20 }
local KEY_MARKS = {
  'PRIVATE KEY-----',
  'PRIVATE KEY ----',
  'PRIVATE KEY BLOCK-----',
  'AGE-SECRET-KEY-1',
  'PuTTY-User-Key-File-',
}
local PATCH_TYPES = { diff = true, git = true, gitcommit = true, gitsendemail = true, mail = true }
local PATCH_HEADER = [[^\%(diff \|+++ \|--- \|\*\*\* \|Index: \)\zs.*]]

---@class ambient.Known
---@field vars table Its `b:`. This and `scope` are made once, as each key needs them.
---@field scope { buf: integer }
---@field is_url? boolean
---@field secret? boolean
---@field piped? boolean Whether it came from standard input, and so from who knows where.
---@field name? string The name that was last found harmless.
---@field filetype? string Its type when its text was last searched.
---@field tick? integer Its `changedtick` then.
---@field same_before integer How many lines at the start have not changed since.
---@field same_after integer How many at the end.

---@type table<integer, ambient.Known>
local buffers = {}
--- Files that private text was written to.
---@type table<string, true>
local copies = {}

---@class ambient.Watcher
---@field found_private fun(buf: integer)
---@field new_patterns fun() Any buffer may now be private.

---@type ambient.Watcher?
M.watcher = nil

---@param buf integer
---@return ambient.Known
local function known(buf)
  buffers[buf] = buffers[buf]
    or { vars = vim.b[buf], scope = { buf = buf }, same_before = 0, same_after = 0 }
  return buffers[buf]
end

---@param buf integer
local function mark(buf)
  if not known(buf).secret then
    known(buf).secret = true
    if M.watcher then
      M.watcher.found_private(buf)
    end
  end
end

---@param path string
---@return boolean
local function is_private_path(path)
  return path ~= '' and (copies[vim.uv.fs_realpath(path) or path] or patterns.match(path))
end

--- Whether a buffer is private by its name or its past.
---@param buf integer
---@return boolean
local function is_private(buf)
  local state, name = known(buf), api.nvim_buf_get_name(buf)
  if not state.secret then
    local asked = state.vars.ambient_private
    if (asked and asked ~= 0) or (name ~= state.name and is_private_path(name)) then
      mark(buf)
    end
    if name ~= state.name then
      state.name, state.is_url = name, name:find('^%a[%w+.-]+:[/:]') ~= nil
    end
  end
  return state.secret == true
end

---@param buf integer
---@return boolean
local function starts_with_key(buf)
  local last = math.min(api.nvim_buf_line_count(buf), HEAD.lines)
  local head = table.concat(lines.fetch(buf, 1, last, HEAD.bytes), '\n')
  for _, key_mark in ipairs(KEY_MARKS) do
    if head:find(key_mark, 1, true) then
      return true
    end
  end
  return false
end

---@param buf integer
---@param first integer
---@param last integer
---@return boolean
local function patches_private_file(buf, first, last)
  local headers = first <= last and vim.fn.matchbufline(buf, PATCH_HEADER, first, last) or {}
  ---@cast headers { text: string }[]
  for _, header in ipairs(headers) do
    -- A header has one or two names, perhaps quoted, among options and dates.
    for word in header.text:gmatch('[^%s"]+') do
      if patterns.match_name(word) then
        return true
      end
    end
    if patterns.match_name(header.text:match('^[^\t]*')) then
      return true
    end
  end
  return false
end

--- Whether the lines that have changed since the last search give the buffer away.
---@param buf integer
---@return boolean
local function holds_secret(buf)
  local state, tick = known(buf), api.nvim_buf_get_changedtick(buf)
  if state.tick == tick then
    return false
  end
  state.filetype = state.filetype or vim.bo[buf].filetype
  local first, last = state.same_before + 1, api.nvim_buf_line_count(buf) - state.same_after
  state.tick, state.same_before, state.same_after = tick, math.huge, math.huge
  return (first <= HEAD.lines and starts_with_key(buf))
    or (PATCH_TYPES[state.filetype] == true and patches_private_file(buf, first, last))
end

--- Whether a window compares its buffer with a private one, of which it is then likely a version.
---@param win integer
---@return boolean
local function is_diffed_with_private(win)
  if not api.nvim_get_option_value('diff', { win = win }) then
    return false
  end
  for _, other in ipairs(api.nvim_tabpage_list_wins(api.nvim_win_get_tabpage(win))) do
    if vim.wo[other].diff and is_private(api.nvim_win_get_buf(other)) then
      return true
    end
  end
  return false
end

--- Notes that lines have changed, in `nvim_buf_attach()`'s terms.
---@param buf integer
---@param first integer
---@param new_last integer
function M.lines_changed(buf, first, new_last)
  local state = known(buf)
  state.same_before = math.min(state.same_before, first)
  state.same_after =
    math.min(state.same_after, math.max(api.nvim_buf_line_count(buf) - new_last, 0))
end

--- Has a buffer judged afresh, unless it is private.
---@param buf integer
function M.doubt(buf)
  local state = buffers[buf]
  if state then
    state.name, state.filetype, state.tick = nil, nil, nil
    state.same_before, state.same_after = 0, 0
  end
end

--- Takes up a change to the user's patterns.
function M.reload()
  if patterns.reload() then
    for buf in pairs(buffers) do
      M.doubt(buf)
    end
    if M.watcher then
      M.watcher.new_patterns()
    end
  end
end

--- Why nothing is shared of a window's buffer, or nil if it is shared.
---@param win integer
---@param buf integer
---@return 'terminal'|'private'|'special'|nil
function M.withheld(win, buf)
  local state = known(buf)
  local buftype = api.nvim_get_option_value('buftype', state.scope)
  if buftype == 'terminal' then
    return 'terminal'
  elseif patterns.mistake or is_private(buf) then
    return 'private'
  end
  -- A preview, a quickfix list or `fugitive://` can show any file's text under another name.
  if (buftype ~= '' and buftype ~= 'help') or state.piped or state.is_url then
    local allowed = state.vars.ambient_share
    if allowed ~= true and allowed ~= 1 then
      return 'special'
    end
  end
  if is_diffed_with_private(win) or holds_secret(buf) then
    mark(buf)
    return 'private'
  end
end

--- Follows private text through renames, reads and writes.
function M.track()
  local group = api.nvim_create_augroup('ambient.privacy', {})
  ---@param events string[]
  ---@param handle fun(buf: integer, path: string, typed: string)
  local function on(events, handle)
    api.nvim_create_autocmd(events, {
      group = group,
      callback = function(event)
        M.reload()
        -- `:read` names no buffer.
        handle(event.buf ~= 0 and event.buf or api.nvim_get_current_buf(), event.match, event.file)
      end,
    })
  end

  -- The name as typed may go through a linked folder, which the buffer's own name has lost.
  on({ 'BufReadPre', 'BufNewFile', 'BufFilePre', 'BufFilePost' }, function(buf, _, typed)
    M.doubt(buf)
    if
      not is_private(buf)
      and typed ~= api.nvim_buf_get_name(buf)
      and patterns.match_name(typed)
    then
      mark(buf)
    end
  end)
  on({ 'FileReadPre' }, function(buf, path)
    if is_private_path(path) then
      mark(buf)
    end
  end)
  on({ 'BufWritePost', 'FileWritePost', 'FileAppendPost' }, function(buf, path)
    if is_private(buf) or is_private_path(path) then
      mark(buf)
      copies[vim.uv.fs_realpath(path) or path] = true
    end
  end)
  on({ 'StdinReadPre' }, function(buf)
    known(buf).piped = true
  end)
  on({ 'FileType' }, function(buf)
    if buffers[buf] and buffers[buf].tick then
      M.doubt(buf)
    end
  end)
  on({ 'BufWipeout' }, function(buf)
    buffers[buf] = nil
  end)
end

return M
