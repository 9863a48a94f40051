-- Decides which buffers are shared. A buffer that was private once stays so until it is wiped out.

require('ambient.interpreted')()

local contents = require('ambient.contents')
local copies = require('ambient.copies')
local patterns = require('ambient.patterns')

local api = vim.api

local M = {}

-- No autocommand tells of a variable, and only Vimscript can watch one.
local WATCH_SETTINGS = [[call dictwatcheradd(getbufvar(%d, ''), 'ambient_*', ]]
  .. [[{-> v:lua.require'ambient.privacy'.setting_changed(%d)})]]

---@class ambient.Known
---@field vars table Its `b:`. This and `scope` are made once, as each key needs them.
---@field scope { buf: integer }
---@field is_url? boolean
---@field secret? integer When it was found private, in seconds.
---@field piped? boolean Whether it came from standard input, and so from who knows where.
---@field name? string The name that was last found harmless.
---@field filetype? string Its type when its text was last searched.
---@field tick? integer Its `changedtick` then.
---@field same_before integer How many lines at the start have not changed since.
---@field same_after integer How many at the end.

---@type table<integer, ambient.Known>
local buffers = {}
--- The names of private buffers that `:TOhtml` has made a page of.
---@type table<string, true>
local exported = {}

---@class ambient.Watcher
---@field found_private fun(buf: integer)
---@field new_settings fun() Any buffer may now be private.

---@type ambient.Watcher?
M.watcher = nil

---@param buf integer
---@return ambient.Known
local function known(buf)
  if not buffers[buf] then
    buffers[buf] = { vars = vim.b[buf], scope = { buf = buf }, same_before = 0, same_after = 0 }
    vim.cmd(WATCH_SETTINGS:format(buf, buf))
  end
  return buffers[buf]
end

---@param buf integer
local function mark(buf)
  if not known(buf).secret then
    known(buf).secret = os.time()
    if M.watcher then
      M.watcher.found_private(buf)
    end
  end
end

---@param path string
---@return boolean
local function is_private_path(path)
  return path ~= '' and (copies.has(path) or patterns.match(path))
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
  return state.secret ~= nil
end

--- Whether a copy of a buffer is private, though no window may have shown the buffer yet.
---@param buf integer
---@return boolean
local function is_private_source(buf)
  return api.nvim_buf_is_valid(buf)
    and (is_private(buf) or contents.has_key(contents.head_at(buf, 1)))
end

---@param head string
---@return boolean
local function exports_private(head)
  local source = contents.export_source(head)
  if not source then
    return false
  end
  for _, buf in ipairs(api.nvim_list_bufs()) do
    if api.nvim_buf_get_name(buf) == source and is_private_source(buf) then
      exported[source] = true
    end
  end
  return exported[source] or is_private_path(source)
end

--- Whether the text from a line on starts as a private file does.
---@param buf integer
---@param first integer
---@return boolean
local function starts_private(buf, first)
  local head = contents.head_at(buf, first)
  return contents.has_key(head) or exports_private(head)
end

local function note_silent_copies()
  copies.add_silent(is_private_source, M.doubt)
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
  return (first <= contents.HEAD.lines and starts_private(buf, 1))
    or (
      contents.PATCH_TYPES[state.filetype] == true
      and contents.patches_private_file(buf, first, last)
    )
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

--- Takes up a change to a buffer's `b:ambient_private` or `b:ambient_share`.
---@param buf integer
function M.setting_changed(buf)
  -- A script can hold on to the variables of a buffer that is gone.
  if api.nvim_buf_is_valid(buf) and not is_private(buf) and M.watcher then
    M.watcher.new_settings()
  end
end

--- Takes up a change to the user's patterns.
function M.reload()
  if patterns.reload() then
    for buf in pairs(buffers) do
      M.doubt(buf)
    end
    if M.watcher then
      M.watcher.new_settings()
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
  end
  -- `:noautocmd edit` comes here with no `BufLeave`.
  if not state.name and not state.secret then
    note_silent_copies()
  end
  if patterns.mistake or is_private(buf) then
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
  on({ 'FileReadPost', 'ShellFilterPost' }, function(buf)
    if starts_private(buf, vim.fn.line("'[")) then
      mark(buf)
    end
  end)
  on({ 'BufWritePost', 'FileWritePost', 'FileAppendPost' }, function(buf, path)
    if is_private_source(buf) or is_private_path(path) then
      mark(buf)
      copies.add(path)
    end
  end)
  copies.entered(api.nvim_get_current_buf())
  -- `:vimgrep` makes buffers with no `BufNew` too, so it is kept out of any visit.
  on({ 'BufEnter', 'QuickFixCmdPost' }, copies.entered)
  on({ 'BufNew' }, copies.announced)
  on({ 'BufLeave', 'BufWipeout', 'QuickFixCmdPre' }, note_silent_copies)
  -- `:noautocmd` may have saved it to its own file.
  on({ 'BufUnload' }, function(buf)
    local secret = buffers[buf] and buffers[buf].secret
    if secret then
      copies.add_if_written(buf, secret)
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
