scriptencoding utf-8
" Messages, pickers and scratch buffers, in each editor's own way.

let s:MOTIONS = {'g': 'gg', 'G': 'G', "\<C-d>": '10j', "\<C-u>": '10k', "\<PageDown>": '10j', "\<PageUp>": '10k'}
let s:picks = {}
let s:last_pick = 0

" One line, cut so that it never needs a hit-enter prompt. It gives way to a command line or a prompt.
function! piact#ui#say(text) abort
  if mode(1) =~# '^\%(c$\|r\)'
    return
  endif
  let text = strtrans(a:text)
  while strdisplaywidth(text) >= v:echospace && strchars(text) > 1
    let text = strcharpart(text, 0, min([v:echospace, strchars(text)]) - 2) . '…'
  endwhile
  redraw
  echohl PiactWarning
  echomsg text
  echohl None
endfunction

" `Done` gets the index of the choice, or -1. Returns the popup, if there is one to close.
function! piact#ui#pick(title, labels, Done) abort
  if has('nvim')
    let s:last_pick += 1
    let s:picks[s:last_pick] = a:Done
    call v:lua.require'piact'.pick(a:title, a:labels, s:last_pick)
    return 0
  endif
  let numbered = len(a:labels) <= 9 ? len(a:labels) : 0  " so one key is a whole number
  let rows = map(copy(a:labels), {at, label -> (numbered ? at + 1 . '. ' : '') . strtrans(label)})
  call s:restart_wait()
  return popup_menu(rows, {'title': ' ' . strtrans(a:title) . ' ', 'maxheight': &lines - 6,
        \ 'maxwidth': &columns - 6, 'wrap': 0, 'borderchars': ['─', '│', '─', '│', '┌', '┐', '┘', '└'],
        \ 'filter': function('s:filter', [numbered]), 'callback': function('s:closed', [a:Done])})
endfunction

" Vim decides whether to map the next key as it starts to wait for one, by whether a menu is open. So if the hub
" opened or closed one meanwhile, a mapping's text would pour into the menu, or Enter would not send.
function! s:restart_wait() abort
  call feedkeys("\<Ignore>", 'in')
endfunction

" `number` is 0 if the picker was withdrawn, and -1 if it was cancelled.
function! s:closed(Done, popup, number) abort
  return a:number ? a:Done(max([a:number - 1, -1])) : s:restart_wait()
endfunction

function! piact#ui#picked(pick, index) abort
  call remove(s:picks, a:pick)(a:index)
endfunction

" Vim's own filter takes a space for a yes, and knows no numbers and no long steps.
function! s:filter(numbered, popup, key) abort
  if a:key =~# '^[1-9]$' && a:key <= a:numbered
    call popup_close(a:popup, +a:key)
    return 1
  elseif has_key(s:MOTIONS, a:key)
    call win_execute(a:popup, 'normal! ' . s:MOTIONS[a:key])
    return 1
  endif
  return a:key ==# ' ' || popup_filter_menu(a:popup, a:key)
endfunction

function! piact#ui#toast(lines) abort
  let width = min([max(map(copy(a:lines), 'strdisplaywidth(v:val)')), &columns / 2])
  if !has('nvim')
    return popup_create(a:lines, {'line': 1, 'col': &columns, 'pos': 'topright', 'maxwidth': width, 'wrap': 0,
          \ 'padding': [0, 1, 0, 1], 'highlight': 'PiactToast'})
  endif
  let window = nvim_open_win(piact#ui#scratch(a:lines), 0, {'relative': 'editor', 'anchor': 'NE', 'row': 0,
        \ 'col': &columns, 'width': width, 'height': len(a:lines), 'style': 'minimal', 'focusable': 0})
  call setwinvar(window, '&winhighlight', 'NormalFloat:PiactToast')
  call setwinvar(window, '&wrap', 0)
  return window
endfunction

function! piact#ui#is_in_this_tab(popup) abort
  return index(has('nvim') ? nvim_tabpage_list_wins(0) : popup_list(), a:popup) >= 0
endfunction

function! piact#ui#close(popup) abort
  if a:popup && winbufnr(a:popup) > 0
    call call(has('nvim') ? 'nvim_win_close' : 'popup_close', [a:popup, has('nvim')])
  endif
endfunction

function! piact#ui#scratch(lines) abort
  let buffer = bufadd('')
  for [option, value] in items({'buftype': 'nofile', 'bufhidden': 'wipe', 'swapfile': 0, 'modeline': 0,
        \ 'modifiable': 1, 'readonly': 0})
    call setbufvar(buffer, '&' . option, value)
  endfor
  silent call bufload(buffer)
  call setbufline(buffer, 1, a:lines)
  return buffer
endfunction

function! piact#ui#view(lines) abort
  call piact#layout#go_to_code()
  execute 'belowright sbuffer' piact#ui#scratch(a:lines)
  setlocal nomodifiable nowrap statusline=\ pi\ output\ (q\ closes)
  nnoremap <buffer> q <Cmd>close<CR>
endfunction
