-- Reads the text of a Visual region. `getregion()` would read all of it, however large.

require('ambient.interpreted')()

local lines = require('ambient.lines')

local api, fn = vim.api, vim.fn

local M = {}

M.BLOCK = '\22'

-- A change of width reads a block afresh, so one that is too tall to send whole gives only a sample.
local BLOCK_SAMPLE_LINES = 50
-- Room for a character with its accents, or an emoji made of several.
local CHARACTER_BYTES = 64

---@class ambient.Region
---@field kind string `v`, `V` or CTRL-V.
---@field from integer[] The earlier corner, as `getpos()` gives it.
---@field to integer[] The later corner.
---@field ragged boolean Whether it is a block that `$` took to the end of each line.

--- Text as Vimscript holds it, where a newline stands for a NUL.
---@param text string
---@return string
local function to_vimscript(text)
  return (text:gsub('%z', '\n'))
end

--- The length in bytes of the character that `text` starts with.
---@param text string
---@return integer
local function first_length(text)
  return math.max(fn.byteidx(to_vimscript(text), 1), 0)
end

--- Where a characterwise region ends: its line, and the offset after its last character.
---@param buf integer
---@param region ambient.Region
---@return integer line
---@return integer? offset
local function character_end(buf, region)
  local from, line, offset = region.from, region.to[2], region.to[3] - 1
  if vim.go.selection == 'exclusive' and (line > from[2] or offset >= from[3]) then
    if offset == 0 then
      return line - 1, nil
    end
    return line, offset
  end
  local rest = api.nvim_buf_get_text(buf, line - 1, offset, line - 1, offset + CHARACTER_BYTES, {})
  return line, offset + first_length(rest[1])
end

--- The first and last screen column of a block.
---@param region ambient.Region
---@return integer left
---@return integer right
---@return boolean top_is_left
local function block_edges(region)
  local from, to = region.from, region.to
  local top = fn.virtcol({ from[2], from[3], from[4] }, true) --[[@as integer[] ]]
  local bottom = fn.virtcol({ to[2], to[3], to[4] }, true) --[[@as integer[] ]]
  local right = math.max(top[2], bottom[2])
  if vim.o.selection == 'exclusive' and top[2] < bottom[1] then
    right = bottom[1] - 1
  end
  return math.min(top[1], bottom[1]), right, top[1] <= bottom[1]
end

--- A corner on or above line `last` that keeps a block's left edge. `getregion()` takes the edge
--- from its corners, and a line may be too short, or have a wide character across it.
---@param region ambient.Region
---@param last integer
---@param left integer
---@return integer[]?
local function nearer_corner(region, last, left)
  for line = last, region.from[2], -1 do
    local column = math.max(fn.virtcol2col(0, line, left), 1)
    if fn.virtcol({ line, column }, true)[1] == left then
      return { 0, line, column, 0 }
    end
  end
end

--- A line from a block's left edge on. What the edge leaves of a wide character is spaces.
---@param line string
---@param edge integer[] As `getregionpos()` gives it.
---@param bytes integer
---@return string
local function from_edge(line, edge, bytes)
  local start, cells_outside = edge[3], edge[4]
  local rest = start > 0 and line:sub(start, start + bytes + CHARACTER_BYTES) or ''
  if rest == '' or cells_outside == 0 then
    return rest
  end
  local length = first_length(rest:sub(1, CHARACTER_BYTES))
  local before = fn.strdisplaywidth(to_vimscript(line:sub(1, start - 1)))
  local cells = fn.strdisplaywidth(to_vimscript(rest:sub(1, length)), before)
  return (' '):rep(cells - cells_outside) .. rest:sub(length + 1)
end

--- The last block that was cut, which moving its far end up or down does not change.
---@type { key: string, pieces: string[] }?
local sample

---@param buf integer
---@param region ambient.Region
---@param bound ambient.Bound
---@return string[] pieces
---@return boolean cut
local function block(buf, region, bound)
  local from, type = region.from, M.BLOCK
  ---@type integer[]?
  local to = region.to
  local height = region.to[2] - from[2] + 1
  height = height <= bound.lines and height or math.min(bound.lines, BLOCK_SAMPLE_LINES)
  -- A narrow block takes little of each line, so far more may be looked at than is sent.
  local last = lines.reach(buf, from[2], from[2] + height - 1, bound.bytes * 8)
  local key ---@type string?
  if last < region.to[2] then
    local left, right, top_is_left = block_edges(region)
    local tick = api.nvim_buf_get_changedtick(buf)
    key = ('%d %d %d %d %d %d'):format(buf, tick, from[2], last, left, region.ragged and 0 or right)
    if sample and sample.key == key then
      return sample.pieces, true
    end
    to = nearer_corner(region, last, left) or (top_is_left and from or nil)
    type = M.BLOCK .. (right - left + 1)
  end
  if not to then
    return {}, true
  end

  local rows ---@type string[]
  if region.ragged then
    -- `getregion()` stops at the cursor's column, whatever `$` says.
    rows = api.nvim_buf_get_lines(buf, from[2] - 1, to[2], true)
    for i, ends in ipairs(fn.getregionpos(from, to, { type = type, exclusive = false })) do
      rows[i] = from_edge(rows[i], ends[1], bound.bytes)
    end
  else
    rows = fn.getregion(from, to, { type = type })
    -- NULs are rare, and a look at each row would add a third to a tall block's cost.
    if table.concat(rows):find('\n', 1, true) then
      for i, row in ipairs(rows) do
        rows[i] = row:gsub('\n', '\0')
      end
    end
  end
  local text, cut = lines.clip(table.concat(rows, '\n'), bound.bytes)
  local pieces = { lines.escape(text) }
  sample = key and { key = key, pieces = pieces }
  return pieces, cut or key ~= nil
end

--- The text of a Visual region of the current window.
---@param buf integer
---@param region ambient.Region
---@param bound ambient.Bound
---@return string[] pieces
---@return boolean cut
function M.read(buf, region, bound)
  if region.kind == 'V' then
    return lines.span(buf, region.from[2], 0, region.to[2], nil, bound)
  elseif region.kind == 'v' then
    local last, to = character_end(buf, region)
    return lines.span(buf, region.from[2], region.from[3] - 1, last, to, bound)
  end
  return block(buf, region, bound)
end

return M
