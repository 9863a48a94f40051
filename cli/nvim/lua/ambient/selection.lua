-- Knows the one selection that there is: the live one, or one left for a terminal window.

require('ambient.interpreted')()

local batch = require('ambient.batch')
local regions = require('ambient.region')

local api, fn = vim.api, vim.fn

local M = {}

-- The protocol's other providers stop at 20,000 characters too.
---@type ambient.Bound
local BOUND = { bytes = 20000, lines = 500 }

local MAXCOL = vim.v.maxcol

-- Select mode is Visual mode with other keys.
local KINDS =
  { v = 'v', s = 'v', V = 'V', S = 'V', [regions.BLOCK] = regions.BLOCK, ['\19'] = regions.BLOCK }
local KIND_NAMES = { v = 'characters', V = 'lines', [regions.BLOCK] = 'block' }

---@class ambient.Selection
---@field id string
---@field win integer
---@field tick integer The buffer's `changedtick` when it was read.
---@field extent string Its kind and its ends, with the cells that 'virtualedit' adds to them.
---@field text string[] Pieces of the inside of a JSON string.
---@field cut boolean
---@field fields string The element's other members, as JSON.
---@field summary string For `display`.

---@class ambient.Left
---@field win integer
---@field buf integer
---@field tick integer
---@field kind string
---@field ragged boolean
---@field read? boolean Whether `last` is this selection.

---@type ambient.Selection?
local last
--- A selection that has just ended, or that ended in a move to a terminal.
---@type ambient.Left?
local left
--- The kind of the live selection.
---@type string?
local live
local ragged = false
local keys = api.nvim_create_namespace('ambient.selection')

---@return boolean
local function in_terminal()
  return vim.bo.buftype == 'terminal'
end

local function let_go()
  left = nil
  vim.on_key(nil, keys)
end

--- The cursor as `getpos()` gives it. Notes a `$`, which need not move the cursor.
---@return integer[]
local function cursor()
  local position = fn.getcurpos()
  ragged = table.remove(position) == MAXCOL
  return position
end

--- The key may end Visual mode, after which nothing tells of a `$` in a block.
function M.before_key()
  if live == regions.BLOCK then
    cursor()
  end
end

---@return boolean
function M.is_live()
  return live ~= nil
end

---@param change string `old:new`, as `ModeChanged` gives it.
function M.mode_changed(change)
  local new, kind = change:match(':(.)'), live
  -- A search extends the selection from the command line. `:` ends Visual mode first.
  live = KINDS[new] or (new == 'c' and kind or nil)
  if live then
    if not kind and not in_terminal() then
      last = nil
      let_go()
    end
  elseif kind and not in_terminal() then
    local buf = api.nvim_get_current_buf()
    local tick = api.nvim_buf_get_changedtick(buf)
    left =
      { win = api.nvim_get_current_win(), buf = buf, tick = tick, kind = kind, ragged = ragged }
    -- A mapping or a command may still be on its way to a terminal. One more typed key is not.
    vim.on_key(function(_, typed)
      if typed ~= '' and api.nvim_get_mode().mode:sub(1, 1) ~= 'c' and not in_terminal() then
        let_go()
      end
    end, keys)
  end
end

--- The window that has the selection, if there is one.
---@return integer?
function M.window()
  -- Asked again, as `:noautocmd` and a fresh start both miss the event.
  local mode = api.nvim_get_mode().mode:sub(1, 1)
  if mode ~= 'c' then
    live = KINDS[mode]
  end
  if left and not live and (mode == 'c' or in_terminal()) then
    -- A mapping that splits the window takes Visual mode along, and the new one becomes the terminal.
    if not left.read and fn.winbufnr(left.win) ~= left.buf then
      left.win = fn.bufwinid(left.buf)
    end
    if fn.winbufnr(left.win) == left.buf then
      return left.win
    end
  end
  if left then
    let_go()
  end
  if live then
    return api.nvim_get_current_win()
  end
  last = nil
end

---@param region ambient.Region
---@return string
local function range_of(region)
  local from, to = region.from, region.to
  if region.kind == 'V' then
    return ('"kind":"lines","start":{"line":%d},"end":{"line":%d}'):format(from[2], to[2])
  end
  local range = '"kind":"%s","start":{"line":%d,"column":%d},"end":{"line":%d,"column":%d}%s'
  local tail = region.ragged and ',"to_line_ends":true' or ''
  return range:format(KIND_NAMES[region.kind], from[2], from[3], to[2], to[3], tail)
end

---@param a integer[]
---@param b integer[]
---@return boolean
local function is_after(a, b)
  local part = a[2] ~= b[2] and 2 or a[3] ~= b[3] and 3 or 4
  return a[part] > b[part]
end

--- Reads a region of the current window. It is `last` again if nothing has changed.
---@param win integer
---@param buf integer
---@param region ambient.Region
---@return ambient.Selection
local function read(win, buf, region)
  local from, to = region.from, region.to
  if is_after(from, to) then
    region.from, region.to = to, from
  end
  region.ragged = region.ragged and region.kind == regions.BLOCK
  local tick, range = api.nvim_buf_get_changedtick(buf), range_of(region)
  local extent = region.kind == 'V' and range
    or ('%s %d %d'):format(range, region.from[4], region.to[4])
  if last and last.win == win and last.tick == tick and last.extent == extent then
    return last
  end
  local selected, cut = regions.read(buf, region, BOUND)
  local first, final = region.from[2], region.to[2]
  return {
    id = batch.mint('sel'),
    win = win,
    tick = tick,
    extent = extent,
    text = selected,
    cut = cut,
    fields = '"role":"Text","subrole":"selection","selected":true,"attributes":{'
      .. range
      .. (cut and ',"cut":true}' or '}'),
    summary = first == final and ('Selection in line %d'):format(first)
      or ('Selection in lines %d to %d'):format(first, final),
  }
end

--- Reads a selection that was left. Neovim moves its marks with the lines, so it follows its
--- passage until that is itself changed, and is then no longer what the user selected.
---@param held ambient.Left
---@return ambient.Selection?
local function read_left(held)
  ---@type ambient.Selection
  local now = api.nvim_win_call(held.win, function()
    local from, to = fn.getpos("'<"), fn.getpos("'>")
    local lines = api.nvim_buf_line_count(held.buf)
    if from[2] >= 1 and to[2] <= lines and from[3] <= fn.col({ from[2], '$' }) then
      return read(
        held.win,
        held.buf,
        { kind = held.kind, from = from, to = to, ragged = held.ragged }
      )
    end
  end)
  if now and held.read and last and table.concat(now.text) == table.concat(last.text) then
    now.id = last.id
  elseif not now or held.read or now.tick ~= held.tick then
    let_go()
    return nil
  end
  held.read = true
  return now
end

--- The selection in the window that `window()` named. Ask only about a buffer that is shared.
---@param win integer
---@param buf integer
---@return ambient.Selection?
function M.read(win, buf)
  if left then
    last = read_left(left)
  elseif live then
    local to = cursor()
    last = read(win, buf, { kind = live, from = fn.getpos('v'), to = to, ragged = ragged })
  else
    last = nil
  end
  return last
end

function M.forget()
  last, live = nil, nil
  let_go()
end

return M
