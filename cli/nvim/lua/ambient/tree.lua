-- Mirrors tabs, windows and focus. Events only mark what is stale. One pass, when Neovim is next
-- idle, sends what differs, so a macro or a paste costs one update.

require('ambient.interpreted')()

local Document = require('ambient.document')
local batch = require('ambient.batch')
local helper = require('ambient.helper')
local lines = require('ambient.lines')
local privacy = require('ambient.privacy')
local selection = require('ambient.selection')

local api = vim.api

local M = {}

---@class ambient.Tab
---@field id string
---@field handle integer
---@field panes ambient.Pane[]

---@class ambient.Pane
---@field id string
---@field win integer
---@field tab ambient.Tab
---@field buf? integer
---@field floats? boolean Nil has it asked again.
---@field hidden? boolean
---@field withheld? string
---@field document? ambient.Document

---@class ambient.Mirror What the helper has, and what of it is stale.
---@field order ambient.Tab[]
---@field tabs table<integer, ambient.Tab>
---@field panes table<integer, ambient.Pane>
---@field settled boolean Whether only text and the cursor have changed, which is most keys.
---@field stale_order boolean
---@field stale_tabs table<integer, true>
---@field stale_panes table<integer, true>
---@field front? ambient.Tab
---@field current? integer The current window.
---@field selecting? integer The window that has the selection.
---@field focus? string
---@field title? string
---@field detail? string

---@return ambient.Mirror
local function empty_mirror()
  return {
    order = {},
    tabs = {},
    panes = {},
    settled = false,
    stale_order = true,
    stale_tabs = {},
    stale_panes = {},
  }
end

local mirror = empty_mirror()
local scheduled, updating = false, false
---@type table<integer, true>
local attached = {}

--- The last error in an update.
---@type string?
M.failure = nil

--- Marks the windows on screen that show a buffer.
---@param buf integer
function M.buffer_changed(buf)
  for _, pane in ipairs(mirror.front and mirror.front.panes or {}) do
    if pane.buf == buf then
      mirror.stale_panes[pane.win] = true
    end
  end
  if mirror.selecting then
    mirror.stale_panes[mirror.selecting] = true
  end
  M.schedule()
end

--- No autocommand tells of a change to a buffer other than the current one.
---@param buf integer
local function attach(buf)
  local function replaced()
    privacy.doubt(buf)
    lines.forget(buf)
    M.diagnostics_changed(buf)
    M.buffer_changed(buf)
  end
  attached[buf] = api.nvim_buf_attach(buf, false, {
    on_lines = function(_, _, tick, first, last, new_last)
      if not helper.status.wanted then
        attached[buf] = nil
        privacy.doubt(buf)
        return true
      end
      lines.changed(buf, tick, first, last, new_last)
      privacy.lines_changed(buf, first, new_last)
      M.buffer_changed(buf)
    end,
    on_reload = replaced,
    on_detach = function()
      attached[buf] = nil
      replaced()
    end,
  }) or nil
end

---@param pane ambient.Pane
local function close_document(pane)
  if pane.document then
    batch.remove(pane.document.id)
    pane.document = nil
  end
end

---@param pane ambient.Pane
---@return string
local function pane_fields(pane)
  local why = pane.withheld and ',"attributes":{"withheld":"' .. pane.withheld .. '"}' or ''
  return '"role":"Group","subrole":"window"' .. (pane.hidden and ',"visible":false' or '') .. why
end

---@param pane ambient.Pane
local function update_pane(pane)
  local win, buf = pane.win, api.nvim_win_get_buf(pane.win)
  local withheld = privacy.withheld(win, buf)
  local config = pane.floats ~= false and api.nvim_win_get_config(win)
  pane.buf, pane.floats = buf, config and config.relative ~= ''
  local hidden = config and pane.floats and config.hide or nil
  if withheld ~= pane.withheld or hidden ~= pane.hidden then
    pane.withheld, pane.hidden = withheld, hidden
    batch.set(pane.tab.id, pane.id, pane_fields(pane))
  end
  local document = pane.document
  if
    withheld or (document and (document.buf ~= buf or document.name ~= api.nvim_buf_get_name(buf)))
  then
    close_document(pane)
  end
  if not withheld then
    if not attached[buf] then
      attach(buf)
    end
    pane.document = pane.document or Document.new(pane.id, win, buf)
    pane.document:send(
      pane.tab == mirror.front and not hidden,
      mirror.selecting == win and selection.read(win, buf) or nil
    )
  end
end

--- Whether a window is a menu, a hint or a notice that floats over the user's work.
---@param win integer
---@return boolean
local function is_decoration(win)
  return win ~= api.nvim_get_current_win()
    and vim.fn.win_gettype(win) == 'popup'
    and vim.bo[api.nvim_win_get_buf(win)].buftype ~= ''
end

---@param pane ambient.Pane
local function forget_pane(pane)
  if mirror.panes[pane.win] == pane then
    mirror.panes[pane.win] = nil
  end
end

---@param tab ambient.Tab
local function update_windows(tab)
  local want, same = {}, true
  for _, win in ipairs(api.nvim_tabpage_list_wins(tab.handle)) do
    local pane = mirror.panes[win]
    if not (pane and pane.tab == tab) and not is_decoration(win) then
      pane = { id = batch.mint('win'), win = win, tab = tab }
      mirror.panes[win] = pane
    end
    if pane then
      want[#want + 1] = pane
      same = same and tab.panes[#want] == pane
      -- `:noautocmd` can swap a window's buffer without a word.
      if pane.buf ~= api.nvim_win_get_buf(win) then
        mirror.stale_panes[win] = true
      end
    end
  end
  if not same or #want ~= #tab.panes then
    batch.reconcile(tab.panes, want, function(pane)
      batch.remove(pane.id)
      forget_pane(pane)
    end, function(pane, position)
      batch.insert(tab.id, position, pane.id, pane_fields(pane))
    end)
  end
end

---@param tab ambient.Tab
---@param front integer
---@return string
local function tab_fields(tab, front)
  return '"role":"Group","subrole":"tab"' .. (tab.handle == front and '' or ',"visible":false')
end

---@param front integer
local function update_tab_order(front)
  local want = {}
  for position, handle in ipairs(api.nvim_list_tabpages()) do
    if not mirror.tabs[handle] then
      mirror.tabs[handle] = { id = batch.mint('tab'), handle = handle, panes = {} }
      mirror.stale_tabs[handle] = true
    end
    want[position] = mirror.tabs[handle]
  end
  batch.reconcile(mirror.order, want, function(tab)
    batch.remove(tab.id)
    vim.tbl_map(forget_pane, tab.panes)
    mirror.tabs[tab.handle] = nil
  end, function(tab, position)
    batch.insert('app', position, tab.id, tab_fields(tab, front))
  end)
  mirror.stale_order = false
end

local function update_tabs()
  local front = api.nvim_get_current_tabpage()
  -- `:tabmove` has no event.
  local expected = mirror.order[api.nvim_tabpage_get_number(front)]
  if mirror.stale_order or not expected or expected.handle ~= front then
    update_tab_order(front)
  end
  if mirror.front ~= mirror.tabs[front] then
    for _, tab in ipairs({ mirror.tabs[front], mirror.front }) do
      if mirror.tabs[tab.handle] then
        batch.set('app', tab.id, tab_fields(tab, front))
        mirror.stale_tabs[tab.handle] = true
      end
    end
    mirror.front = mirror.tabs[front]
  end

  update_windows(mirror.front)
  for handle in pairs(mirror.stale_tabs) do
    mirror.stale_tabs[handle] = nil
    local tab = mirror.tabs[handle]
    if tab and api.nvim_tabpage_is_valid(handle) then
      update_windows(tab)
      for _, pane in ipairs(tab.panes) do
        mirror.stale_panes[pane.win], pane.floats = true, nil
      end
    end
  end
end

--- `display` is made only of a document that is in the tree.
---@param current ambient.Pane
local function update_focus(current)
  local focus = (current.document or current).id
  if focus ~= mirror.focus then
    mirror.focus = focus
    batch.add('{"op":"focus","id":"' .. focus .. '"}')
  end
  local document = (mirror.panes[mirror.selecting] or current).document
  local title, detail = document and document.title, document and document:detail()
  -- The helper clears `display` in a batch that removes anything.
  if title ~= mirror.title or detail ~= mirror.detail or (title and batch.removes()) then
    mirror.title, mirror.detail = title, detail
    batch.add(vim.json.encode({ op = 'display', title = title, detail = detail }))
  end
end

local function update()
  privacy.reload()
  local current, stale = api.nvim_get_current_win(), mirror.stale_panes
  if not mirror.settled or current ~= mirror.current then
    update_tabs()
    mirror.settled, mirror.current = true, current
  end
  local selecting = selection.window()
  stale[current], stale[mirror.selecting or current], stale[selecting or current] = true, true, true
  mirror.selecting = selecting
  -- Finding one buffer private makes more windows stale.
  local win = next(stale)
  while win do
    stale[win] = nil
    if mirror.panes[win] and api.nvim_win_is_valid(win) then
      update_pane(mirror.panes[win])
    end
    win = next(stale)
  end
  update_focus(mirror.panes[current])
end

--- Updates the current window, and whatever is marked.
function M.flush()
  scheduled = false
  -- What is stale stays so while the helper is behind, and no backlog can grow.
  if not helper.is_keeping_up() then
    return
  end
  updating = true
  local ok, failure = pcall(update)
  updating = false
  if not ok then
    -- What the helper has may no longer be true, or fit to share.
    M.failure, mirror = tostring(failure), empty_mirror()
    batch.clear_tree()
  end
  batch.send()
end

local function flush_if_scheduled()
  if scheduled then
    M.flush()
  end
end

--- Flushes when Neovim is next idle, unless a flush comes first.
function M.schedule()
  if not scheduled then
    scheduled = true
    vim.schedule(flush_if_scheduled)
  end
end

--- Has the tabs and windows checked too. Some changes to them have no event of their own.
function M.unsettle()
  mirror.settled = false
  M.schedule()
end

---@param win integer
function M.window_changed(win)
  mirror.stale_panes[win] = true
  M.schedule()
end

--- After a redraw, marks the windows that may show other lines than were sent.
---@param drawn table<integer, true> The windows whose text was drawn.
function M.redrawn(drawn)
  for _, pane in ipairs(mirror.front and mirror.front.panes or {}) do
    local document = drawn[pane.win] and pane.document
    -- Only a redraw tells that a float was hidden or shown. If an update is due, asking saves nothing.
    if pane.floats or (document and (scheduled or document:has_scrolled())) then
      M.window_changed(pane.win)
    end
  end
end

--- Marks a window's tab, with all that is in it.
---@param win integer
function M.layout_changed(win)
  if api.nvim_win_is_valid(win) then
    mirror.stale_tabs[api.nvim_win_get_tabpage(win)] = true
  end
  M.unsettle()
end

function M.tabs_changed()
  mirror.stale_order = true
  M.unsettle()
end

---@param buf integer
function M.diagnostics_changed(buf)
  for _, pane in ipairs(mirror.front and mirror.front.panes or {}) do
    if pane.document and pane.buf == buf then
      pane.document:diagnostics_changed()
      M.window_changed(pane.win)
    end
  end
end

--- Marks every window that shows a buffer, in any tab.
---@param buf integer
function M.buffer_changed_everywhere(buf)
  for win, pane in pairs(mirror.panes) do
    if pane.buf == buf then
      M.window_changed(win)
      if pane.document then
        pane.document.described = nil
      end
    end
  end
end

--- Takes a buffer out of the answer now, as a prompt could hold up the next update.
---@param buf integer
function M.withdraw(buf)
  for win, pane in pairs(mirror.panes) do
    if pane.document and pane.document.buf == buf then
      close_document(pane)
      M.window_changed(win)
    end
  end
  if not updating and not batch.is_empty() then
    mirror.title = nil
    batch.send()
  end
end

function M.everything_changed()
  vim.tbl_map(M.window_changed, vim.tbl_keys(mirror.panes))
end

function M.forget()
  mirror = empty_mirror()
  selection.forget()
  lines.forget()
end

--- Sends everything to a helper that has nothing.
function M.restart()
  mirror = empty_mirror()
  M.schedule()
end

return M
